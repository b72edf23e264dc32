import sys

from recurra_host.deploy.command import main

main(sys.argv[1:])
