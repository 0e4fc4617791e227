"""Evidence that rules work: experiments with a project's own compiled rules, on a scratch copy."""
