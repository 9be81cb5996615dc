-- Result files written by hand, in version 1 of the format.
local json = require "dkjson"

local shards = {}

local function line(record)
  record.version = 1
  return json.encode(record) .. "\n"
end

---The text of one shard of a sweep called "roll", with 10 cases for each shard.
---@param changes? {run?: table, plan?: table, cases?: table, failures?: table[], done?: table|false}
function shards.text(shard, count, changes)
  changes = changes or {}
  local function with(record, change)
    for key, value in pairs(change or {}) do
      record[key] = value
    end
    return record
  end
  local plan = with({ name = "roll", seed = 7, cases = 10 * count }, changes.plan)
  local lines = {
    line(with({ type = "run", file = "roll.lua", digest = "ab", shard = shard, shards = count, sweeps = { plan } },
      changes.run)),
    line(with({
      type = "cases", sweep = plan.name, first = shard, count = 10, discards = 1, failed = {}, seconds = 0.5,
      measures = { { shard, 12, 0, 0, 0 }, { shard + count, 2145, 1e-7, 2, 0.25 } },
      coverage = {
        ranks = { ["2"] = 9 }, dtypes = { float32 = 9 }, layouts = { stepped = 9 }, devices = { cpu = 9 },
        empty = 1, largest = 2145,
      },
    }, changes.cases)),
  }
  for _, failure in ipairs(changes.failures or {}) do
    lines[#lines + 1] = line(with({
      type = "failure", sweep = plan.name, kind = "check", signature = "check", message = "check returned false",
      counterexample = "1: float32 [65, 33]", replay = "v1:x", command = "vernier sweep roll.lua --replay v1:x",
    }, failure))
  end
  if changes.done ~= false then
    lines[#lines + 1] = line(with({ type = "done", sweep = plan.name, stopped = "complete" }, changes.done))
  end
  return table.concat(lines)
end

---Files by name for `count` shards. `changes[i]` alters shard i; false leaves it out.
function shards.files(count, changes)
  local files = {}
  for shard = 1, count do
    local change = (changes or {})[shard]
    if change ~= false then files[("shard-%d-of-%d.jsonl"):format(shard, count)] = shards.text(shard, count, change) end
  end
  return files
end

return shards
