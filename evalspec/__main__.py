from evalspec.cli.main import main

main()
