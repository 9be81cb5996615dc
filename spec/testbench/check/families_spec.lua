-- Nothing in the checker knows these families. The quick runs keep the sound ones to a few cases.
local families = require "families"
local sort = require("pl.tablex").sort
local vn = require "vernier"

for name, family in sort(families.all) do
  describe("a kernel of " .. name, function()
    it("passes when it is sound", function()
      assert.passes(vn.check(families.define(family, {}, { seed = 1, cases = 47, instrument = false })))
    end)

    it("passes in every sound form, at full length #large", function()
      assert.passes(vn.check(families.define(family, {}, { seed = 2 })))
      for _, edit in sort(family.variants or {}) do
        assert.passes(vn.check(families.define(family, edit, { seed = 3 })))
      end
    end)

    for label, edit in sort(family.faults) do
      it("fails when it " .. label .. (edit.is_slow and " #large" or ""), function()
        local options = { seed = 1, cases = not edit.is_slow and 128 or nil, instrument = false }
        local report = vn.check(families.define(family, edit, options))
        assert.same({ "fail", edit.kind or "wrong value" }, { report.verdict, report.kind }, tostring(report))
      end)
    end
  end)
end
