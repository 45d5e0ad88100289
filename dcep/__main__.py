from dcep.cli.main import main

main()
