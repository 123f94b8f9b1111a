// The icon and colour of each level. The words are the sidecar's.
import * as vscode from "vscode";
import type { Level } from "../protocol";

const looks: Record<Level, { icon: string; color?: string }> = {
  attention: { icon: "bell-dot", color: "editorWarning.foreground" },
  error: { icon: "error", color: "editorError.foreground" },
  // A spinner would keep the window repainting for as long as any agent works.
  busy: { icon: "play-circle", color: "charts.blue" },
  success: { icon: "pass", color: "charts.green" },
  quiet: { icon: "circle-large-outline" },
};

/** An icon in a level's colour. By default it is the level's own. */
export function levelIcon(level: Level, icon = looks[level].icon): vscode.ThemeIcon {
  const { color } = looks[level];
  return new vscode.ThemeIcon(icon, color === undefined ? undefined : new vscode.ThemeColor(color));
}
