# Every Python process loads sitecustomize.py from this folder, and pytest finds its plugin there.
export PYTHONPATH="$ASSAY_HOOKS/python${PYTHONPATH:+:$PYTHONPATH}"
shim python python3 pytest

# A virtual environment's Python is often named by its path, with a PYTHONPATH of the command's own.
for _packages in .venv/lib/*/site-packages venv/lib/*/site-packages; do
  [ -d "$_packages" ] || continue
  case $(cd "$_packages" && pwd -P) in "$(pwd -P)"/*)
    echo 'import os, sys; "ASSAY_HOOKS" in os.environ and (sys.path.append(os.environ["ASSAY_HOOKS"] + "/python"), __import__("assay_reports"))' >"$_packages/assay.pth"
    ;;
  esac
done 2>/dev/null
