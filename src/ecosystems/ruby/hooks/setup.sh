# Every Ruby process loads the hook. RUBYOPT has no quoting, so a path with a space in it has to go by the load path.
case $ASSAY_HOOKS in
*[[:space:]]*) export ASSAY_RUBYOPT=-rassay_reports RUBYLIB="$ASSAY_HOOKS/ruby${RUBYLIB:+:$RUBYLIB}" ;;
*) export ASSAY_RUBYOPT="-r$ASSAY_HOOKS/ruby/assay_reports.rb" ;;
esac
export RUBYOPT="$ASSAY_RUBYOPT${RUBYOPT:+ $RUBYOPT}"
# Not rake, rspec or bundle: `ruby -S` would find the shim, and read it as Ruby.
shim ruby
