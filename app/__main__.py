from r3rec.cli import main

main()
