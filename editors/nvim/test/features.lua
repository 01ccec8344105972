-- Run by tests/test_neovim.py, in a copy of examples/shop that has an emoji before the pay route.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.config('unwind', { settings = { unwind = { fillCommand = { 'sh', '-c', 'echo "res.sendStatus(204);"' } } } })
vim.lsp.enable('unwind')

local ORDERS, DOCUMENT = 'src/routes/orders.ts', 'openapi.yaml'
local wanted, offered

vim.ui.select = function(items, options, on_choice)
  offered = vim.tbl_map(options.format_item, items)
  local wanted = type(wanted) == 'table' and table.remove(wanted, 1) or wanted
  for index, text in ipairs(offered) do
    if text:find(wanted, 1, true) then
      return on_choice(items[index], index)
    end
  end
  error(('%s is not among %s'):format(wanted, vim.inspect(offered)))
end

local function expect(what, expected, observe)
  local observed
  local is_met = vim.wait(60000, function()
    observed = observe()
    return vim.deep_equal(observed, expected)
  end, 20)
  assert(is_met, ('%s: expected %s, got %s'):format(what, vim.inspect(expected), vim.inspect(observed)))
  io.stdout:write('ok ', what, '\n')
end

local function go(file, text)
  vim.cmd.drop(file)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search('\\V' .. text, 'c') > 0, text)
  assert(vim.wait(60000, function()
    return #vim.lsp.get_clients({ bufnr = 0 }) == 1
  end))
end

local function cursor()
  return { vim.fn.expand('%:.'), vim.fn.getline('.'):sub(vim.fn.col('.')):sub(1, 10) }
end

local function diagnostics(file)
  return function()
    local buffer = vim.fn.bufnr(file)
    return vim.tbl_map(function(one)
      return one.code .. ' ' .. vim.fn.getbufoneline(buffer, one.lnum + 1):sub(one.col + 1, one.end_col):sub(1, 15)
    end, vim.diagnostic.get(buffer))
  end
end

local function quickfix()
  return vim.tbl_map(function(item)
    return item.text
  end, vim.fn.getqflist())
end

local function marks(namespace)
  return vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })
end

local function is_drawn(text)
  return function()
    vim.cmd('redraw!')
    return vim.inspect(marks(-1)):find(text, 1, true) ~= nil
  end
end

local function act(title)
  wanted = title
  vim.lsp.buf.code_action()
end

local function rewrite(file, old, new)
  local text = table.concat(vim.fn.readfile(file), '\n'):gsub(old, new)
  vim.fn.writefile(vim.split(text, '\n'), file)
end

go(ORDERS, '"/:id/pay"')
expect('a warning after an emoji', { 'undocumented-endpoint "/:id/pay"' }, diagnostics(ORDERS))
expect('an inlay hint after an emoji', { '→ /api/orders/{id}/pay', ', validate' }, function()
  local found = vim.lsp.inlay_hint.get({ bufnr = 0 })[4]
  local column = found and found.inlay_hint.position.character
  return found and { found.inlay_hint.label, vim.fn.getline(19):sub(column + 1, column + 10) }
end)
expect('a lens', true, is_drawn('POST /api/orders/{id}/pay · 3 middleware'))

vim.lsp.buf.hover()
expect('a hover', { true, '- `src/config.ts:1` constant `"/api"`' }, function()
  local window = vim.b.lsp_floating_preview
  local lines = window and vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$')
  return lines and { lines[1]:find('POST /api/orders/{id}/pay', 1, true) ~= nil, lines[#lines] }
end)
vim.cmd.fclose()

local function follow_step(text)
  expect('a flow with ' .. text, true, function()
    return vim.bo.filetype == 'unwindflow' and vim.fn.search('\\V' .. text, 'cw') > 0
  end)
  vim.cmd.normal(vim.keycode('<CR>'))
end
vim.lsp.codelens.run()
follow_step('Update orders')
expect('a step of the flow', { ORDERS, 'const [pai' }, cursor)
vim.cmd.wincmd('p')
follow_step('constant')
expect('provenance from the lens', { 'src/config.ts', '"/api";' }, cursor)
go(ORDERS, 'return order;')
expect('a function at the cursor', 'findOrder', function()
  local client = vim.lsp.get_clients({ bufnr = 0 })[1]
  local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local answer = client:request_sync('unwind/flowsAt', { uri = at.textDocument.uri, position = at.position }, 10000)
  return vim.tbl_get(answer or {}, 'result', 1, 'title')
end)
vim.cmd('Unwind flow')
follow_step('1. Call findOrder')
vim.cmd('Unwind flow get health')
follow_step('Respond 200')
expect(':Unwind flow', 'src/app.ts', function()
  return vim.fn.expand('%:.')
end)
vim.cmd.only()
go(ORDERS, '"/:id/pay"')
wanted = 'mount /orders'
vim.cmd('Unwind provenance')
expect(':Unwind provenance', 'src/app.ts:10', function()
  return vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')
end)

go(ORDERS, '"/:id/pay"')
vim.lsp.buf.hover()
expect('a table of the request', true, function()
  local window = vim.b.lsp_floating_preview
  local lines = window and vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$') or {}
  return vim.list_contains(lines, 'method   body  "card" | "transfer"  0.98 validator')
end)
vim.cmd.fclose()
go(ORDERS, 'productId));')
vim.cmd('Unwind provenance')
expect('provenance of a field', { ORDERS, 'productId:' }, cursor)
wanted = 'orders'
vim.cmd('Unwind entities')
expect(':Unwind entities', 'src/db/schema.ts:9', function()
  return vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')
end)
vim.cmd('Unwind graph')
expect(':Unwind graph', true, function()
  return vim.fn.search('s0 --> s1 : payOrder', 'nw') > 0
end)
vim.cmd.close()

wanted = 'payOrder'
vim.cmd('Unwind endpoints')
expect(':Unwind endpoints', { ORDERS, '"/:id/pay"' }, cursor)
assert(#offered == 8, vim.inspect(offered))
vim.cmd('Unwind! endpoints get products')
expect(':Unwind! endpoints', { 'GET /api/products', 'GET /api/products/{id}' }, quickfix)
vim.cmd('Unwind drift')
expect(':Unwind drift', {
  'DELETE /api/orders/{id} is documented, but no route serves it.',
  'POST /api/orders/{id}/pay is not in openapi.yaml.',
  'NewProduct.priceCents has minimum 1 in the code, but minimum 0 in openapi.yaml.',
}, quickfix)
vim.cmd('cclose | cc 2')
expect('the quickfix list jumps past an emoji', { ORDERS, '"/:id/pay"' }, cursor)

go('src/routes/products.ts', 'priceCents')
act('NewProduct.priceCents')
expect("a field's quick fix", {}, diagnostics('src/routes/products.ts'))
vim.cmd('silent wall')
-- While it is loaded, its buffer counts and not the file.
vim.cmd.bwipeout(DOCUMENT)
go(ORDERS, '"/:id/pay"')

rewrite(DOCUMENT, '\npaths:', '\npaths:\n  /orders/{id}/pay:\n    post: {}')
expect('the OpenAPI file changed from outside', {}, diagnostics(ORDERS))

vim.fn.append(15, '/* 😀 */ ordersRouter.put("/new", () => {});')
expect('drift on an unsaved edit', { 'undocumented-endpoint "/new"' }, diagnostics(ORDERS))
expect('a lens on an unsaved edit', true, is_drawn('PUT /api/orders/new'))
go(ORDERS, '"/new"')
act('Add PUT /api/orders/new')
expect('its quick fix', {}, diagnostics(ORDERS))

go(DOCUMENT, 'delete:')
expect('a missing endpoint', { 'missing-endpoint delete' }, diagnostics(DOCUMENT))
act('Insert a handler')
expect('an inserted handler', { 'unfilled-hole // @unwind-hole' }, diagnostics(ORDERS))
expect('a tinted hole', { ORDERS, 'UnwindUnfilledHole' }, function()
  local mark = marks(vim.api.nvim_create_namespace('unwind.holes'))[1]
  return mark and { vim.fn.expand('%:.'), mark[4].hl_group }
end)
vim.cmd('Unwind holes')
expect(':Unwind holes', { 'operation:src/routes/orders.ts:deleteById is not filled.' }, quickfix)
vim.cmd('cclose | cfirst')
local function fill()
  return #diagnostics(ORDERS)() == 0 and vim.fn.getline(vim.fn.search('@unwind-hole id', 'nw') + 1)
end
-- A script's edits are all one step of undo, unless this option is set between them.
vim.bo.undolevels = 1000
act('Fill this hole')
expect('a filled hole', '  res.sendStatus(204);', fill)
vim.cmd('silent undo')
expect('the fill undone', { 'unfilled-hole // @unwind-hole' }, diagnostics(ORDERS))
go(ORDERS, '@unwind-hole id')
expect("the hole's lens", true, is_drawn('Fill this hole'))
vim.lsp.codelens.run()
expect('a hole filled from its lens', '  res.sendStatus(204);', fill)

vim.fn.writefile({ 'package main', '', 'func pay() { http.Post("http://localhost/api/orders/7/pay", "", nil) }' }, 'pay.go')
go('pay.go', 'orders')
vim.lsp.buf.definition()
expect('from a URL in Go to its handler', { ORDERS, 'payOrder(r' }, cursor)

go('src/app.ts', '"/orders"')
vim.cmd([[substitute#"/orders"#ordersPath()#]])
expect('an unresolved route', { 'unresolved-route ordersPath()' }, diagnostics('src/app.ts'))
act('Supply this path')
expect('its entry in unwind.toml', { 'unwind.toml', '?"' }, cursor)
vim.cmd('normal! cl/orders')
expect('the supplied path', {}, diagnostics('src/app.ts'))

local SPEC = 'docs/unwind/spec.json'
local function is_saved(text)
  return function()
    return vim.uv.fs_stat(SPEC) ~= nil and table.concat(vim.fn.readfile(SPEC)):find(text, 1, true) ~= nil
  end
end
vim.ui.input = function(_, on_confirm)
  on_confirm('Asked the team')
end
-- The new unwind.toml may still be on its way to the server.
expect(':Unwind! review', { 'GET /health response 200: Its field comes from usage alone: status.' }, function()
  vim.cmd('Unwind! review health')
  vim.wait(1000)
  return quickfix()
end)
vim.cmd.cclose()
wanted = { 'GET /health', 'Confirm' }
vim.cmd('Unwind review')
expect('a confirmation', true, is_saved('"reason": "Asked the team"'))
go(SPEC, 'schemaVersion')
wanted = { 'GET /health response 200: confirmed', 'Withdraw' }
vim.cmd('Unwind review decided')
expect('its withdrawal, in the open Spec', 0, function()
  return vim.fn.search('Asked the team', 'nw')
end)
go(ORDERS, '"/:id/pay"')
wanted = 'drop'
vim.cmd('Unwind verdict')
expect(':Unwind verdict', true, is_saved('"priority": "DONT"'))

vim.cmd('checkhealth unwind')
expect(':checkhealth', { true, false }, function()
  local report = table.concat(vim.fn.getline(1, '$'), '\n')
  return { report:find('10 routes in') ~= nil, (report:find('ERROR') or report:find('WARNING')) ~= nil }
end)
vim.cmd('help :Unwind-drift')
expect('the help page', 'unwind.txt', function()
  return vim.fn.expand('%:t')
end)
assert(vim.v.errmsg == '', vim.v.errmsg)
