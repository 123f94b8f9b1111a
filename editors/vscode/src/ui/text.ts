// Shapes text for display. Text from a repository or an agent stays text.

/** Breaks up what VS Code would render as a link, `[a](b)`, or an icon, `$(a)`. */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

/** Text that begins with a file's or a session's name, such as go.mod or fix-login, is left as it is. */
export function capitalize(text: string): string {
  return text.replace(/^[a-z](?=[a-z']*([\s,:]|$))/, (letter) => letter.toUpperCase());
}

type Part = string | false | undefined;

export function joined(separator: string, ...parts: Part[]): string {
  return parts.filter(Boolean).join(separator);
}

/** Makes sentences of the sidecar's clauses. The first is left as it is, since it may begin with a name. */
export function sentences(...clauses: Part[]): string {
  const present = clauses.filter((clause): clause is string => Boolean(clause));
  const capitalized = present.map((clause, index) => (index === 0 ? clause : capitalize(clause)));
  return capitalized.map((clause) => clause.trimEnd().replace(/(?<![.?!…])$/, ".")).join(" ");
}

export function shorten(text: string, width: number): string {
  const characters = Array.from(text);
  return characters.length > width ? `${characters.slice(0, width - 1).join("")}…` : text;
}

/** Shortens a name. If another would then look the same, it skips to the word in which they differ. */
export function shortenAmong(name: string, names: string[], width: number): string {
  const short = shorten(name, width);
  const twins = names.filter((other) => other !== name && shorten(other, width) === short);
  const shared = Math.max(0, ...twins.map((twin) => name.split("").findIndex((letter, at) => letter !== twin[at])));
  if (shared === 0) return short;
  const head = Math.floor(width / 2);
  const start = Math.max(name.lastIndexOf("-", shared) + 1, shared - 3);
  return shorten(shorten(name, head) + name.slice(start), width);
}

/** Lines up pairs of words. */
export function columns(rows: [string, string][]): string[] {
  const width = rows.reduce((widest, [left]) => Math.max(widest, left.length), 0);
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`);
}

export function when(time: string): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(undefined, { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

/** How long ago a time was, such as "4m". It is empty during the first minute. */
export function elapsed(time: string): string {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}
