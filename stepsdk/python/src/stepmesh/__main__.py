from stepmesh._command import main

main()
