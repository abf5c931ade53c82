# Keeps what `cargo test` prints as the report. Its quiet form names no test.
case "${_name:?} $* " in
*' --no-run '* | *' --list '* | *' --help '* | *' --version '*) ;;
'cargo test '* | 'cargo '[+-]*' test '*) record_without '-q --quiet' "$@" ;;
esac
