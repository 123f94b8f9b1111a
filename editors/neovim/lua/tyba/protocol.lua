---@meta
--- The values of the sidecar's protocol, as far as the plugin reads them.

---@class tyba.Fault
---@field code string
---@field message string
---@field hint? string

---@class tyba.Target
---@field repo string
---@field session? string
---@field base? string whose files to review

---@class tyba.Review
---@field repo string
---@field files tyba.ReviewFile[]

---@class tyba.ReviewFile
---@field path string
---@field sha256 string
---@field display string the text, with hidden characters spelled out
---@field state "new"|"changed"|"approved"
---@field diff string
---@field uncommitted boolean
---@field fullAccess boolean
---@field script boolean
---@field problem? string
---@field warnings string[]

---@class tyba.Session
---@field name string
---@field id string
---@field repo string
---@field path string
---@field branch string
---@field port integer
---@field createdAt string
---@field setup tyba.Setup
---@field agent tyba.Agent
---@field notices string[]
---@field actions string[]
---@field pr? integer
---@field untrusted? boolean
---@field removed? boolean
---@field status? tyba.Status

---@class tyba.Status
---@field changed integer
---@field ahead integer
---@field behind integer

---@class tyba.Setup
---@field state string
---@field exitCode? integer
---@field tail? string
---@field denied? boolean

---@class tyba.Agent
---@field state "none"|"waiting"|"running"|"exited"|"interrupted"
---@field name? string
---@field kind? "interactive"|"resumed"|"headless"|"scheduled"|"repair"
---@field activity? "working"|"idle"|"attention"
---@field exitCode? integer

---@class tyba.Output
---@field repo string
---@field session string
---@field text string
---@field agent? boolean

---@class tyba.DiffFile
---@field path string
---@field status "added"|"modified"|"deleted"|"renamed"
---@field oldPath? string

---@class tyba.Schedule
---@field name string
---@field cron string
---@field timeZone? string
---@field prompt string
---@field next? string
---@field last? { at: string, result: string, detail?: string }

---@class tyba.Check
---@field name string
---@field ok boolean
---@field detail string
---@field fix? string
