-- Run by tests/test_neovim.py, in a target whose Spec has GET /notes and an endpoint that is not built.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.enable('unwind')

local function wait_for(what, is_met)
  assert(vim.wait(30000, is_met, 20), what)
end

vim.cmd.edit('src/routes/notes.ts')
wait_for('the server', function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)
vim.fn.search('router.openapi')
local route = vim.lsp.util.make_position_params(0, 'utf-8')

vim.cmd('Unwind rebuild')
wait_for('the list', function()
  return #vim.fn.getqflist() > 0
end)
print(vim.fn.getqflist({ title = 0 }).title)
for _, item in ipairs(vim.fn.getqflist()) do
  print(item.text)
end

local lens = { title = '', command = 'unwind.goToSpec', arguments = { route.textDocument.uri, route.position } }
vim.cmd.cclose()
vim.lsp.get_clients({ name = 'unwind' })[1]:exec_cmd(lens, { bufnr = 0 })
wait_for('the Spec', function()
  return vim.fn.expand('%:t') == 'spec.yaml'
end)
print('at ' .. vim.fn.getline('.'))
