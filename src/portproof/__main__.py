"""`python -m portproof`"""

from portproof.conformance.cli import main

main()
