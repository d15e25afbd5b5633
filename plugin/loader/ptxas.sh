#!/bin/sh
# What --ptxas-path names. It runs the toolkit's ptxas, and turns what that mentions only in passing into warnings at
# the user's attribute. The plugin leaves what it needs in comments of the PTX; see frontend/link/ptxas_notes.cpp.
verbose=0
notes=
for argument; do
  case $argument in
    -v | --verbose) verbose=1 ;;
    *.s | *.ptx) [ -f "$argument" ] && notes=$(sed -n 's|^[[:space:]]*// mathdx-note ||p' <"$argument") ;;
  esac
done
ptxas=$(printf '%s\n' "$notes" | sed -n 's/^ptxas //p' | sed 1q)
ptxas=$(printf %b "${ptxas:-ptxas}")

report=$("$ptxas" --verbose "$@" 2>&1)
status=$?

printf '%s\n' "$report" | NOTES=$notes awk -v verbose=$verbose '
  function warn(symbol, tag, text) {
    if (!(symbol in place) || index(tags[symbol], tag) == 0 || said[symbol, tag]++) return
    print place[symbol] ": warning: '\''" name[symbol] "'\'' " text " [mathdx-" tag "]"
  }
  BEGIN {
    for (left = split(ENVIRON["NOTES"], lines, "\n"); left > 0; --left) {
      if (split(lines[left], field, "\t") != 6) continue
      place[field[2]] = field[3]; name[field[2]] = field[4]; tags[field[2]] = field[5]; target = field[6]
    }
  }
  /Function properties for/ { kernel = $NF }
  / bytes spill stores/ && $5 > 0 {
    warn(kernel, "spill", "spills " $5 " bytes of registers a thread to local memory on " target \
         "; use a smaller tile, smaller forms or more threads, or keep fewer accumulators and values alive at once")
  }
  /\(C7504\)/ {
    for (symbol in place) {
      warn(symbol, "slow-build", "cannot move registers from its producer to its consumers under -fgpu-rdc; " \
           "build this file without it")
    }
  }
  /\(C75..\).*wgmma.* function / {
    symbol = cause = $0
    sub(/.* function ./, "", symbol); sub(/.$/, "", symbol)
    sub(/.*\(C75..\) (Potential Performance Loss: )?/, "", cause); sub(/ (in|for) (the )?function .*/, "", cause)
    warn(symbol, "spill", "has its WGMMA serialised (ptxas: " cause "); use a smaller tile, and keep calls and " \
         "branches away from products in flight")
    is_told = (symbol in place)
  }
  verbose || (/\(C75/ ? !is_told && !/C7504/ : !/^$|^ptxas info|bytes stack frame/) { gsub(/\\/, "&&"); print }
  { is_told = 0 }
' | while IFS= read -r line; do printf '%b\n' "$line"; done >&2
exit $status
