import gc

from codegen._cli import main

if __name__ == "__main__":
    # Nearly all that a run allocates lives until it ends, so collecting it is wasted time.
    gc.disable()
    status = main()
    gc.freeze()
    raise SystemExit(status)
