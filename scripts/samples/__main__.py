import sys
from pathlib import Path

from samples import helpdesk, orders, weather

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
for example in (helpdesk, orders, weather):
    example.write(root)
