# The last step of an install: save what it added to the repository's folder and to HOME, for the tests.
set -eu
cd "$FORGEAI_ROOT"
chmod -R u+w . "$HOME" "$TMPDIR"
rm -rf "$TMPDIR" "$HOME/.cache" "$HOME/.npm"

# Runs `find` on HOME, but for package managers' own downloads and records.
find_home() (
  for own in .bun/install .bundle/cache .cargo/git .cargo/registry .composer/cache .config/configstore \
    .config/go .config/pnpm .config/pypoetry .gradle .ivy2/cache .local/share/pnpm/store .local/state \
    .m2/repository .node-gyp .nuget .rustup .yarn .yarnrc go/pkg; do
    set -- -path "home/$own" -prune -o "$@"
  done
  cd "$FORGEAI_WORK" && find home "$@"
)

# A copy of a tracked file would hide a change to that file. Without it, the tests fail for all to see.
find_home -type d \( -name node_modules -o -name '*-packages' -o -name vendor -o -name gems \) -prune -o \
  -type f -size +0 -exec cksum {} + > "$FORGEAI_KIT/home-sums"
if [ -s "$FORGEAI_KIT/home-sums" ]; then
  xargs -0 sh -c 'for file; do [ -L "$file" ] || [ ! -f "$file" ] || printf "./%s\0" "$file"; done' sh \
    < "$FORGEAI_KIT/tracked" | xargs -0 cksum /dev/null |
    awk '{ sum = $1 " " $2; sub(/^[^ ]* [^ ]* /, "") }
      NR == FNR { tracked[sum] = $0; next }
      sum in tracked { print tracked[sum]; print }' - "$FORGEAI_KIT/home-sums" |
    while IFS= read -r file && IFS= read -r copy; do
      if cmp -s "$file" "$FORGEAI_WORK/$copy"; then rm -f "$FORGEAI_WORK/$copy" && printf '%s\n' "$copy"; fi
    done > "$FORGEAI_KIT/copies"
fi
if [ -s "$FORGEAI_KIT/copies" ]; then
  printf '%s %s\n' "note Copies of tracked files, such as $(sed 's/^home/~/;q' "$FORGEAI_KIT/copies"), are not" \
    "kept. The test command has to make the copies that it needs." >> "$FORGEAI_KIT/facts"
fi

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
find_home -type f -print | sed -n '1,3s|^home/|generated ~/|p' >> "$FORGEAI_KIT/facts"

cd "$FORGEAI_WORK"
if [ -z "$(find project home -mindepth 1 | head -n 1)" ]; then
  : > "$FORGEAI_ENV/kept.tar"
else
  # Older than any tree, so that `make` and its like build again.
  find project ! -type l -exec touch -t 200001010000 {} +
  tar -cf "$FORGEAI_ENV/kept.tar" project home
fi
