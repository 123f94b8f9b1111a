# The globals that selene may assume: Lua 5.1 as LuaJIT extends it, and Neovim's own.
base: lua51
globals:
  vim:
    any: true
  xpcall:
    args:
      - type: function
      - type: any
      - type: "..."
        required: false
  error:
    args:
      - type: any
      - type: number
        required: false
