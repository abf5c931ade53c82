# Gradle runs no test whose results it still has.
for _script in *.gradle*; do
  if [ -e "$_script" ]; then find . -path '*/build/test-results' -prune -exec rm -rf {} +; fi
  break
done
