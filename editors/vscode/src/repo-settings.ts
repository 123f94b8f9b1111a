// The names and effects of a repository's settings, for the commands that change them and the view that shows them.

export const ownCommands = {
  setupScript: { label: "Setup command", prompt: "Runs in each new worktree, after .tyba/setup.sh." },
  teardownScript: { label: "Teardown command", prompt: "Runs in a worktree before it is removed." },
};

export const grants = {
  sign: { label: "Commit signing", effect: "Sessions can sign commits with your key, and do nothing else with it." },
  credentials: {
    label: "Credentials",
    effect: "Sessions can use your logins for this repository's remotes and registries.",
  },
  openNetwork: {
    label: "Open network",
    effect: "Sessions can reach any host, and all that listens on this machine, unasked.",
  },
  fullAccess: { label: "Full access", effect: "Your own setup and teardown commands run outside the sandbox." },
};

export type OwnCommand = keyof typeof ownCommands;
export type Grant = keyof typeof grants;
