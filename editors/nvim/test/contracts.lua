-- Run by tests/test_neovim.py, in a folder that has nothing but account.yaml.
vim.opt.runtimepath:append(vim.fs.dirname(vim.fs.dirname(arg[0])))
vim.lsp.enable('unwind')

local function wait_for(what, is_so)
  assert(vim.wait(30000, is_so, 20), what)
end

local function has_lens(pattern)
  return vim.iter(vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)):any(function(one)
    return (one.lens or one).command.title:find(pattern) ~= nil
  end)
end

vim.cmd.edit('account.yaml')
wait_for('the counterexample', function()
  return #vim.diagnostic.get(0) == 1 and has_lens('^1 refuted.* Prove again$')
end)
print(vim.diagnostic.get(0)[1].code)

vim.fn.search('withdraw$')
vim.lsp.buf.hover()
wait_for('the hover', function()
  return vim.b.lsp_floating_preview ~= nil
end)
print(table.concat(vim.api.nvim_buf_get_lines(vim.fn.winbufnr(vim.b.lsp_floating_preview), 0, -1, true), '\n'))

vim.cmd([[%substitute/"amount > 0"/"0 < amount <= balance"]])
wait_for('the proof', function()
  return #vim.diagnostic.get(0) == 0 and has_lens('^%d+ proved · Prove again$') and not has_lens('refuted')
end)

print('all is proved')

-- No solver finds this one's answer, which has 16 digits.
vim.cmd([[%substitute/amount: int/x: int, y: int, &]])
vim.cmd([[%substitute/0 < amount <= balance/x*x*x + y*y*y + amount*amount*amount == 33]])
for _, step in ipairs({ { '', 'Proving' }, { 'Unwind! prove', 'Cancelled' }, { 'Unwind prove', 'Proving' } }) do
  vim.cmd(step[1])
  wait_for(step[2], function()
    return has_lens(step[2])
  end)
end
