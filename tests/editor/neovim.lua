-- Drives `kiln lsp` as a user of Neovim would. `tests/end_to_end/editor/neovim.rs` writes the project and runs this.

local function wait(what, holds)
  assert(vim.wait(60000, holds, 10), "gave up waiting for " .. what)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function has(text, part)
  return text:find(part, 1, true) ~= nil
end

local function go_to(pattern)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern, "c") > 0, pattern)
end

-- Runs a command that opens a floating window, and returns that window's text.
local function popup(open)
  local function floating()
    return vim.iter(vim.api.nvim_list_wins()):find(function(window)
      return vim.api.nvim_win_get_config(window).relative ~= ""
    end)
  end
  open()
  wait("a popup", function()
    return floating() ~= nil
  end)
  local text = text_of(vim.api.nvim_win_get_buf(floating()))
  vim.api.nvim_win_close(floating(), true)
  return text
end

-- Runs a command that fills a list, and returns what `describe` makes of each item.
local function list(fill, describe)
  local items
  fill({
    on_list = function(found)
      items = found.items
    end,
  })
  wait("a list", function()
    return items ~= nil
  end)
  return table.concat(vim.fn.sort(vim.tbl_map(describe, items)), " ")
end

local function place(item)
  return vim.fs.basename(item.filename) .. ":" .. item.lnum
end

local function name(item)
  return item.text
end

local function diagnostics(code)
  return vim.tbl_filter(function(diagnostic)
    return diagnostic.code == code
  end, vim.diagnostic.get(0))
end

local function run_action(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return has(action.title, title)
    end,
  })
end

vim.cmd.edit("lit.hlsl")
local shader = vim.api.nvim_get_current_buf()
wait("the server", function()
  return #vim.lsp.get_clients({ bufnr = shader }) == 1
end)
local client = vim.lsp.get_clients({ bufnr = shader })[1]

-- A mistake in unsaved text, after a letter that takes more than one unit in any encoding but UTF-32.
vim.api.nvim_buf_set_lines(shader, 14, 14, false, { "/* 🙂 */ s.puddle = 1;" })
wait("the mistake", function()
  return #diagnostics("missing-member") == 1
end)
local mistake = diagnostics("missing-member")[1]
assert(has(mistake.message, "`puddle` is not a member of `Surface` when WET=0"), mistake.message)
assert(mistake.lnum == 14 and mistake.col == #"/* 🙂 */ s.", vim.inspect(mistake))

-- Completion and signature help, in a statement that is not finished.
local unfinished = "float x = max(Light::Dim(s.albedo, s."
vim.api.nvim_buf_set_lines(shader, 14, 15, false, { unfinished .. " " })
vim.api.nvim_win_set_cursor(0, { 15, #unfinished })
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
local offered = client:request_sync("textDocument/completion", position, 60000, shader).result.items
assert(#offered == 3 and has(offered[3].detail, "float puddle (only when WET=1)"), vim.inspect(offered))
local help = popup(vim.lsp.buf.signature_help)
assert(has(help, "float3 Dim(float3 colour, float amount)"), help)
vim.api.nvim_buf_set_lines(shader, 14, 15, false, {})
wait("the mistake to go", function()
  return #vim.diagnostic.get(shader) == 0
end)

go_to([[SCALED(\zstime]])
local hover = popup(vim.lsp.buf.hover)
assert(has(hover, "Seconds since the start.") and has(hover, "offset 32 in Frame, 4 bytes when SNOW=1"), hover)
go_to("#if WET")
assert(has(popup(vim.lsp.buf.hover), "Taken by 2 of 4 permutations"))

go_to([[s\.\zscover]])
assert(list(vim.lsp.buf.definition, place) == "surface.hlsli:11 surface.hlsli:9")
local references = list(function(options)
  vim.lsp.buf.references(nil, options)
end, place)
assert(references == "lit.hlsl:15 lit.hlsl:16 surface.hlsli:11 surface.hlsli:9", references)
go_to("surface.hlsli")
assert(list(vim.lsp.buf.definition, place) == "surface.hlsli:1")

assert(has(list(vim.lsp.buf.document_symbol, name), "[Variable] ripples"))
local matches = list(function(options)
  vim.lsp.buf.workspace_symbol("flakes", options)
end, place)
assert(matches == "surface.hlsli:18", matches)

go_to([[s\.\zscover]])
vim.lsp.buf.rename("frost")
wait("the rename", function()
  local header = vim.fn.bufnr("surface.hlsli")
  return has(text_of(shader), "s.frost =") and header > 0 and has(text_of(header), "half frost;")
end)

go_to("return")
run_action("Pin lit SNOW=0 WET=0")
wait("grey code", function()
  return #diagnostics("inactive-code") == 2 and diagnostics("inactive-code")[1]._tags.unnecessary
end)
run_action("Open the slice")
wait("the slice", function()
  return has(vim.api.nvim_buf_get_name(0), "slice")
end)
assert(has(text_of(0), "frost") and not has(text_of(0), "ripples"), text_of(0))

client:stop()
wait("the server to end", function()
  return vim.lsp.get_client_by_id(client.id) == nil
end)
io.stderr:write("each feature works\n")
