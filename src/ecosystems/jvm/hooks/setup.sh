# Gradle runs no test whose results it still has.
for _script in *.gradle* */*.gradle* */*/*.gradle*; do
  [ -e "$_script" ] || continue
  find . -path '*/build/test-results' -prune -exec rm -rf {} +
  break
done
