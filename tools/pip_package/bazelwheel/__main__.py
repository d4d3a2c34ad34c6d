import sys

from bazelwheel.frontend.cli import main

sys.exit(main())
