#!/bin/bash
# An agent that reports its state as claude and codex do. It adds each prompt to
# the file "heard", and runs the lines of a prompt that begin with "do ".
report() { printf '\033]7501;state=%s:msg=%s\033\\' "$1" "$(printf %s "${2-}" | base64 | tr -d '\n')"; }
ask() { report blocked "$1"; read -r answer; echo "answer: $answer" >> heard; report working; }
hold() { until [ -e go ]; do sleep 0.02; done; rm go; }
turn() {
	echo "prompt: ${1//$'\n'/|}" >> heard
	report working
	eval "$(sed -n 's/^.*\bdo //p' <<<"$1")"
	echo "finished"
	report "done"
}
if [ "${1-}" = --print ]; then turn "$(cat)" | grep -a finished; exit "${PIPESTATUS[0]}"; fi
printf '\033[?2004h'
report idle
[ -z "${1-}" ] || turn "$1"
while IFS= read -r prompt; do
	while [[ $prompt == *$'\033[200~'* && $prompt != *$'\033[201~'* ]] && IFS= read -r line; do prompt+=$'\n'$line; done
	turn "${prompt//$'\033'\[20[01]~/}"
done
