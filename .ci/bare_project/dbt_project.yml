name: bare
profile: bare
flags:
  send_anonymous_usage_stats: false
