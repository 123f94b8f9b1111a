// The kinds of command. Each knows which rows offer it, and how to ask for its
// subject when it is run from the palette.
import { basename } from "node:path";
import type { App } from "../app";
import type { Action, Schedule, Session } from "../protocol";
import { cancel, pick, tell } from "../ui";
import { sessionLook } from "../views/looks";
import type { Target } from "./invoke";

export interface Placement {
  /** A codicon. With one, the command is also a button on its row or in its view's title. */
  icon?: string;
  /** The view whose title offers it. */
  view?: "sessions" | "scripts" | "schedules";
  /** Its section of the menu. */
  group?: string;
}

export interface Command extends Placement {
  title: string;
  /** The word of a row's contextValue that offers it. */
  row?: string;
  run: (app: App, target?: Target) => unknown;
}

export function anywhere(title: string, run: (app: App) => unknown, placement: Placement = {}): Command {
  return { title, run, ...placement };
}

export function onRepo(
  title: string,
  run: (app: App, repo: string, target?: Target) => unknown,
  placement: Placement & { row?: string } = {},
): Command {
  return {
    title,
    row: "repo",
    ...placement,
    run: async (app, target) => run(app, target?.repo ?? (await pickRepo(app, title)), target),
  };
}

/** A command that is offered for the sessions whose actions include `action`. */
export function onSession(
  title: string,
  action: Action,
  run: (app: App, session: Session) => unknown,
  placement: Placement = {},
): Command {
  return {
    title,
    row: action,
    ...placement,
    run: async (app, target) => {
      const able = app.repos.sessions.filter(({ actions }) => actions.includes(action));
      return run(app, target?.session ?? (await pickSession(title, able)));
    },
  };
}

export function onSchedule(title: string, run: (app: App, schedule: Schedule) => unknown, placement: Placement = {}): Command {
  return {
    title,
    row: "schedule",
    ...placement,
    run: async (app, target) => run(app, target?.schedule ?? (await pickSchedule(app, title))),
  };
}

export function nothing(text: string): never {
  tell("Information", text);
  cancel();
}

export function pickSession(title: string, sessions: Session[]): Promise<Session> {
  if (sessions.length === 0) nothing(`There is no session for "${bare(title)}" at the moment.`);
  const several = new Set(sessions.map(({ repo }) => repo)).size > 1;
  const items = sessions.map((session) => ({
    label: session.name,
    description: [several && basename(session.repo), session.removed ? session.branch : sessionLook(session).text]
      .filter(Boolean)
      .join(" · "),
    value: session,
  }));
  return pick(bare(title), "Choose a session", items);
}

async function pickRepo({ repos }: App, title: string): Promise<string> {
  // A folder may have become a repository since the window opened.
  if (repos.all.length === 0) await repos.reload();
  const items = repos.all.map(({ path }) => ({ label: basename(path), description: path, value: path }));
  if (items.length > 1) return pick(bare(title), "Choose a repository", items);
  return items[0]?.value ?? nothing("Open a git repository first.");
}

async function pickSchedule(app: App, title: string): Promise<Schedule> {
  const schedules = await app.sidecar.request("listSchedules", { repo: await pickRepo(app, title) });
  if (schedules.length === 0) nothing("This repository has no schedule.");
  return pick(
    bare(title),
    "Choose a schedule",
    schedules.map((value) => ({ label: value.name, description: value.cron, value })),
  );
}

function bare(title: string): string {
  return title.replace("…", "");
}
