from pyclust.cli.main import main

main()
