from singular.entry import main

main()
