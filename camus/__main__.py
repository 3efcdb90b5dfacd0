from camus.cli import main

main()
