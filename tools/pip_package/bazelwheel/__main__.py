import sys

from bazelwheel.cli import main

sys.exit(main())
