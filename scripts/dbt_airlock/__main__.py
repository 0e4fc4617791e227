import sys

from dbt_airlock.cli import main

sys.exit(main())
