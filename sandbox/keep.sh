# The last step of an install: save what it added to the repository's folder and to HOME, for the tests.
set -eu
cd "$FORGEAI_ROOT"
chmod -R u+w . "$HOME" "$TMPDIR"
rm -rf "$TMPDIR" "$HOME/.cache" "$HOME/.npm"

# Tracked files come from the tree under test, so that one which it deletes is gone.
xargs -0 rm -f -- < "$FORGEAI_KIT/tracked"

# Runs `find` on all but the folders that hold other people's packages.
find_own() {
  find . -type d \( -name node_modules -o -name .venv -o -name venv -o -name vendor \) -prune -o "$@"
}

# What was compiled from the base's code would hide a change to that code.
find_own -type d \( -name __pycache__ -o -name '*.egg-info' \) -prune -exec rm -rf {} +
find_own -type f -exec sh -c '
  for file; do
    case $file in
      *.pyc | *.class | *.a | *.rlib) ;;
      *) [ "$(head -c 4 "$file" | tr -dc A-Z)" = ELF ] || continue ;;
    esac
    rm -f "$file" && echo "$file"
  done' sh {} + > "$FORGEAI_KIT/compiled"
if [ -s "$FORGEAI_KIT/compiled" ]; then
  echo "note Files that the install command compiled, such as $(head -n 1 "$FORGEAI_KIT/compiled"), are not" \
    "kept. The test command has to build what it needs." >> "$FORGEAI_KIT/facts"
fi
find . -depth -mindepth 1 -type d -empty -delete
find_own ! -type d ! -name package-lock.json ! -name '*.lock' -print |
  sed -n '1,3s|^\./|generated |p' >> "$FORGEAI_KIT/facts"

cd "$FORGEAI_WORK"
if [ -z "$(find project home -mindepth 1 | head -n 1)" ]; then
  : > "$FORGEAI_ENV/kept.tar"
else
  # Older than any tree, so that `make` and its like build again.
  find project ! -type l -exec touch -t 200001010000 {} +
  tar -cf "$FORGEAI_ENV/kept.tar" project home
fi
