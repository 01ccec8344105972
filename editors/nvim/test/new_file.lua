-- Run by tests/test_neovim.py, in a Rails project whose OpenAPI file has a resource that the code lacks.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.enable('unwind')
vim.cmd.edit('openapi.yaml')
assert(vim.wait(60000, function()
  return #vim.diagnostic.get(0) == 1
end))
vim.api.nvim_win_set_cursor(0, { vim.diagnostic.get(0)[1].lnum + 1, 4 })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return vim.startswith(action.title, 'Insert a handler')
  end,
})
assert(vim.wait(60000, function()
  return vim.bo.filetype == 'ruby'
end))
vim.cmd.wall()
