"""`python -m shelduck`."""

from shelduck.cli import main

raise SystemExit(main())
