-- Replay strings of release 1da83e0, each with the digest of the inputs that it gave there.
local replay = require "vernier.cases.replay"
local vn = require "vernier"

local PINNED = {
  ["36988a4f"] = "v1:s4353x1x1:p46:ffloat32,-0.0078125:ffloat32,0.0078125:bfloat32,4353x1,1,1090814568598:i1746654116:"
    .. "i1:i1:bint64,1,7,782713761738:ffloat32,0.0379519984126091:ffloat32,1.6129240989685059:i0:i0:buint8,1"
    .. ",1,989544144826:ffloat64,0.0801529586315155:p0:0d3d5016",
  ["cb9d8f79"] = "v1:s1x1x0:p2:ffloat32,0.0:ffloat32,0.0:efloat32,1x0,0.0:i1615645298:i1:i1:bint64,1,1,254115366627:ff"
    .. "loat32,3.0:ffloat32,-0.06134951114654541:i0:i0:euint8,0,0:ffloat64,0.5118573307991028:p0:1946ee57",
  ["7c278548"] = "v1:s4x3x1001:p3:ffloat32,0.0:ffloat32,4.0:bfloat32,4x1001,0,301995152204:i500:i1:i1:bint64,3,8,30199"
    .. "5152204:ffloat32,0.3250105381011963:ffloat32,-0.75:i0:i4:buint8,1001,0,301995152204:ffloat64,0.33708"
    .. "8406085968:p0:5a39fe93",
  ["3902b9b6"] = "v1:s32x32x32:p38:ffloat32,-512.0:ffloat32,512.0:bfloat32,32x32,1,924393388210:i-1793238657:i1:i1:bin"
    .. "t64,32,1,638777405166:ffloat32,3.0:ffloat32,-0.8280389308929443:i0:i0:buint8,32,1,1055707087671:fflo"
    .. "at64,-3.206570625305176:p0:bfc09501",
  ["6c110bf1"] = "v1:s12x10x5:p5:ffloat32,0.0:ffloat32,0.0:efloat32,12x5,0.0,2=-1.401298464324817e-45,4=-1.40129846432"
    .. "4817e-45:i2147483647:i1:i1:bint64,10,7,910230129999:ffloat32,0.2833760380744934:ffloat32,1.0:i0:i0:b"
    .. "uint8,5,2,132450732883:ffloat64,-0.07839521765708923:p0:03c02b27",
  ["78e126a0"] = "v1:s1x1x0:p2:ffloat32,0.0:ffloat32,0.0:efloat32,1x0,0.0:i1615645298:i1:i1:bint64,1,1,254115366627:ff"
    .. "loat32,3.0:ffloat32,-0.06134951114654541:i0:i0:euint8,0,0:ffloat64,0.5118573307991028:p1:s3x4x3:p7:f"
    .. "float32,-1.0:ffloat32,1.0:bfloat32,3x3,1,180554252590,0,3x1,2x5x7x8,-inf:i3:i1:i1:bint64,4,4,4542218"
    .. "54516:ffloat32,9.999999747378752e-06:ffloat32,9.999999747378752e-06:i0:i0:buint8,3,1,836043540577:ff"
    .. "loat64,-0.1700892448425293:p0:a5083bfe",
}

describe("a replay string of version 1", function()
  it("gives the inputs that it gave when it was stored", function()
    local kernel = vn.kernel {
      signature = [[void f(const float x[n][d], int by, const index int32_t at[m], float complex z, const uint8_t q[d],
                           double s, bool y[1], long n, long m, long d)]],
      code = [[void f(void *x, int by, void *at, float _Complex z, void *q, double s, char *y, long n, long m, long d) {
        *y = 1;
      }]],
    }
    for digest, text in pairs(PINNED) do
      local bytes
      local function reference(x, by, at, z, q, s)
        bytes = ""
        for _, input in ipairs { x, by, at, z, q, s } do
          bytes = bytes .. (vn.is_tensor(input) and input or vn.tensor(input)):tobytes()
        end
        return x:take(at, 1).size >= 0
      end
      assert.passes(vn.check { kernel = kernel, reference = reference, replay = text })
      assert.equal(digest, replay.digest(bytes), text)
    end
  end)
end)
