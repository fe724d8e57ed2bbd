import sys

from tdsim.cli import main

sys.exit(main())
