# Go's steps.

# The events of `go test -json` as the text that `go test` would have printed, less the tests that passed.
READABLE='/^{".*}$/{
/"Output":"/!d
s/^.*"Output":"//
s/"\(,"[A-Za-z]*":"[^"]*"\)*}$//
/^ *=== /d
/^ *--- PASS/d
s/\\n$//
s/\\t/	/g
s/\\u003c/</g
s/\\u003e/>/g
s/\\u0026/\&/g
s/\\\(["\\]\)/\1/g
}'

download() {
  [ -f vendor/modules.txt ] || [ ! -f go.mod ] || go mod download
}

# Compiles the dependencies into the cache, which Go keys by content. `-exec true` runs no test.
warm() {
  # Go's index of folders trusts sizes and times, so no tree may ever look like this one.
  find "$FORGEAI_ROOT" -type f -exec touch -t 200001010000 {} +
  go test -exec true "$@" >/dev/null 2>&1
  go list -e -deps -test -f '{{with .Module}}{{if .Version}}{{.Path}} {{.Version}}{{end}}{{end}}' ./... \
    2>/dev/null | sort -u > "$FORGEAI_ENV/versions"
}

# Looks up and downloads what the change imports. Listing packages runs none of their code.
download_for_change() {
  cp -Rp "$FORGEAI_PARENT"/go-* "$FORGEAI_ENV" &&
    GOVCS='*:off' go list -mod=mod -deps ./forgeai_imports >/dev/null &&
    GOVCS='*:off' go list -mod=mod -e -deps -test "$@" >/dev/null &&
    GOVCS='*:off' go mod download &&
    touch go.sum && cp go.mod "$FORGEAI_ENV"
}

# Events name packages, not files, so the report starts with where the modules and the tests are.
begin_report() {
  find . \( -name vendor -o -name testdata -o -name node_modules \) -prune -o \
    -type f \( -name '*_test.go' -o -name go.mod \) \
    -exec grep -aoE '^(module[[:space:]]+[^[:space:]]+|func (Test|Example|Fuzz)[^([:space:]]*)' /dev/null {} + |
    sed 's|^\./|defines |' > "$REPORT"
  echo begin >> "$REPORT"
}

run() {
  capture "$READABLE" "$@" || failed=$?
}

# Prints a pattern for the tests that the file $1 defines.
tests_in() {
  printf '^(%s)$' "$(sed -nE 's/^func ((Test|Example|Fuzz)[^( ]*)\(.*/\1/p' "$1" | paste -sd '|' -)"
}
