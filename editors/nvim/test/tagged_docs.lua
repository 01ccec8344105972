-- Run by tests/test_neovim.py, in the shop with one tagged doc whose anchor is stale.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.enable('unwind')

local function wait_for(what, is_so)
  assert(vim.wait(30000, is_so, 20), what)
end

local function wait_for_codes(expected)
  wait_for('the diagnostics ' .. expected, function()
    return expected == vim.iter(vim.diagnostic.get(0)):fold('', function(all, one)
      return all .. one.code
    end)
  end)
end

local function act(title)
  vim.lsp.buf.code_action({
    apply = true,
    filter = function(action)
      return vim.startswith(action.title, title)
    end,
  })
end

vim.cmd.edit('docs/unwind/layers/notes.md')
wait_for_codes('stale-anchor')
vim.fn.search('endpoint:')
act('Change the anchor')
wait_for_codes('')
act('Set the priority to SHOULD')
wait_for_codes('invalid-tag')
wait_for('the cursor at the rationale', function()
  return vim.api.nvim_get_current_line() == '[SHOULD] '
end)
vim.cmd('normal! APhone orders will do.')
wait_for_codes('')

vim.fn.search('endpoint:')
vim.lsp.buf.definition()
wait_for('the jump', function()
  return vim.bo.filetype == 'typescript'
end)
wait_for('the client', function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == 1
end)
vim.lsp.buf.hover()
wait_for('the hover', function()
  return vim.b.lsp_floating_preview ~= nil
end)
print(table.concat(vim.api.nvim_buf_get_lines(vim.fn.winbufnr(vim.b.lsp_floating_preview), 0, -1, true), '\n'))

vim.cmd('hide edit README.md')
vim.wait(50)
assert(vim.bo.filetype == 'markdown' and #vim.lsp.get_clients({ bufnr = 0 }) == 0, 'other Markdown is left alone')
