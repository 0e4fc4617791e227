import sys
from pathlib import Path

from samples import helpdesk, orders

root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[2]
for example in (helpdesk, orders):
    example.write(root)
