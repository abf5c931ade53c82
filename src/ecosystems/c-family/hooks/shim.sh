# Keeps what CTest prints as the report. Its quiet form names no test.
case "${_name:?} $* " in
*' -N '* | *' --show-only'* | *' --help '* | *' --version '*) ;;
'ctest '*) record_without '-q -Q --quiet' "$@" ;;
esac
