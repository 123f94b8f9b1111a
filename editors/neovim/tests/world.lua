-- A scratch HOME with a repository, a fake agent and the real sidecar.
local expect = require("tests.expect")

local World = {}
World.__index = World

-- It answers each line with the line and $GREETING, and rings the bell when told to.
local settings = [==[
[agent]
default = "fake"

[agents.fake]
interactive = ["sh", "-c", '''
echo "fake agent ready $1"
while read -r line; do
  if [ "$line" = ring ]; then until [ -e go ]; do sleep 0.1; done; printf '\a'; else echo "heard $line/$GREETING"; fi
done''', "sh", "{prompt}"]
resume = ["sh", "-c", "echo fake agent resumed; cat"]
headless = ["sh", "-c", "cat > asked.txt; echo fake agent worked; touch fixed"]
]==]

function World.new()
  local root = assert(vim.uv.fs_realpath(assert(vim.uv.fs_mkdtemp(vim.uv.os_tmpdir() .. "/tyba-nvim-XXXXXX"))))
  local self = setmetatable({ root = root, repo = root .. "/app", editors = {} }, World)
  self.binary = assert(vim.env.TYBA_SIDECAR_BIN, "TYBA_SIDECAR_BIN is not set; run make test")
  self.env = { HOME = root .. "/home", PATH = root .. "/bin:" .. vim.env.PATH, SHELL = "/bin/sh", LANG = "C.UTF-8" }
  self:write("../home/.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n")
  self:write("../home/.config/tyba-sidecar/config.toml", settings)
  self:write("README.md", "one\ntwo\n")
  self:write(".gitignore", ".env\ngo\n")
  vim.fn.mkdir(root .. "/bin")
  assert(vim.uv.fs_symlink(self.binary, root .. "/bin/tyba-sidecar"))
  self:sh("git init -q && git add . && git commit -qm first")
  return self
end

-- Makes the default agent one that reports its states, and notes its prompts in the file "heard".
function World:reporting_agent()
  self:write("agent", table.concat(vim.fn.readfile("../../e2e/testdata/reporting-agent.sh"), "\n") .. "\n")
  self:write(
    "../home/.config/tyba-sidecar/config.toml",
    'agent.default = "reporting"\nagents.reporting.interactive = ["bash", "agent", "{prompt}"]\n'
  )
  self:sh("echo heard >> .gitignore && git add . && git commit -qm agent")
end

-- Waits until a session's agent has heard text, and returns all that it has heard.
function World:heard(session, text)
  return expect.eventually("the agent to hear " .. text, function()
    local all = self:sh("cat heard 2>/dev/null || true", session.path)
    return all:find(text, 1, true) and all
  end)
end

-- The path is relative to the repository, unless absolute.
function World:write(path, text)
  path = vim.fs.normalize(vim.startswith(path, "/") and path or vim.fs.joinpath(self.repo, path))
  vim.fn.mkdir(vim.fs.dirname(path), "p")
  local file = assert(io.open(path, "wb"))
  file:write(text)
  file:close()
end

function World:run(argv, dir)
  local result = vim.system(argv, { cwd = dir or self.repo, env = self.env, clear_env = true }):wait()
  assert(result.code == 0, table.concat(argv, " ") .. ": " .. result.stderr)
  return vim.trim(result.stdout)
end

function World:sh(script, dir)
  return self:run({ "sh", "-ec", script }, dir)
end

function World:cli(command, ...)
  return vim.json.decode(self:run({ self.binary, command, "--json", ... }))
end

function World:approved(path, text, ...)
  self:write(path, text)
  self:run({ self.binary, "approve", "--sha256", vim.fn.sha256(text), ... })
end

function World:state_of(path)
  return vim.iter(self:cli("review").files):find(function(file)
    return file.path == path
  end).state
end

-- A session whose setup has ended.
function World:session(name)
  self:cli("new", name, "--no-agent")
  return expect.eventually("the setup of " .. name, function()
    local session = self:find(name)
    return session.setup.state ~= "running" and session
  end)
end

function World:find(name)
  return vim.iter(self:cli("list")):find(function(session)
    return session.name == name
  end)
end

function World:editor(init)
  local editor = require("tests.editor").start(self, init)
  table.insert(self.editors, editor)
  return editor
end

function World:destroy()
  for _, editor in ipairs(self.editors) do
    editor:quit()
  end
  for _, session in ipairs(self:cli("list", "--all")) do
    if vim.list_contains(session.actions, "stop") or session.setup.state == "running" then
      self:run({ self.binary, "stop", session.name })
    end
  end
  -- The sidecar deletes removed worktrees in the background.
  expect.eventually("the scratch folder to go", function()
    vim.fn.delete(self.root, "rf")
    return not vim.uv.fs_stat(self.root)
  end)
end

return World
