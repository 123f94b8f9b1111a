// How a state is put into words and icons.
import type { Agent, Session, Status } from "../protocol";
import { count } from "../ui";

export interface Look {
  text: string;
  icon: string;
  color?: string;
}

export const colors = {
  good: "charts.green",
  busy: "charts.blue",
  waiting: "editorWarning.foreground",
  bad: "editorError.foreground",
};

/** The status of a program that SIGTERM ended. */
const terminated = 143;

/** The one thing most worth knowing about a session. */
export function sessionLook({ setup, agent, untrusted, actions }: Session): Look {
  if (actions.length === 0) return { text: "unreadable", icon: "error", color: colors.bad };
  if (agent.activity === "attention") return { text: "needs attention", icon: "bell-dot", color: colors.waiting };
  if (untrusted) return { text: "not trusted", icon: "workspace-untrusted", color: colors.waiting };
  switch (setup.state) {
    case "running":
      return { text: "setting up", icon: "loading~spin", color: colors.busy };
    case "needs-approval":
      return { text: "setup needs approval", icon: "shield", color: colors.waiting };
    case "failed":
    case "timed-out":
    case "interrupted":
      if (agent.state === "running")
        return { ...agentLook(agent), text: `${agentLook(agent).text}, setup ${words(setup.state)}` };
      return { text: `setup ${words(setup.state)}`, icon: "error", color: colors.bad };
    case "cancelled":
      return agent.state === "none" ? { text: "setup cancelled", icon: "circle-slash" } : agentLook(agent);
    default:
      return agentLook(agent);
  }
}

export function agentLook({ state, name = "agent", activity, exitCode }: Agent): Look {
  switch (state) {
    case "none":
      return { text: "ready", icon: "circle-large-outline" };
    case "waiting":
      return { text: `${name} waits for setup`, icon: "watch" };
    case "running":
      if (activity === "idle") return { text: `${name} idle`, icon: "debug-pause", color: colors.busy };
      return { text: `${name} working`, icon: "play-circle", color: colors.busy };
    case "interrupted":
      return { text: `${name} interrupted`, icon: "debug-disconnect", color: colors.bad };
    case "exited":
      if (exitCode === terminated) return { text: `${name} stopped`, icon: "stop-circle" };
      if (exitCode) return { text: `${name} exited with ${exitCode}`, icon: "error", color: colors.bad };
      return { text: `${name} finished`, icon: "pass", color: colors.good };
  }
}

export function words(state: string): string {
  return state.replace("-", " ");
}

export function shortStatus({ changed, ahead, behind }: Status): string {
  return [changed && `±${changed}`, ahead && `↑${ahead}`, behind && `↓${behind}`].filter(Boolean).join(" ");
}

export function longStatus({ changed, ahead, behind }: Status): string {
  return `${count(changed, "uncommitted file")}, ${count(ahead, "commit")} ahead, ${behind} behind`;
}

export function when(time: string): string {
  const date = new Date(time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(undefined, { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}
