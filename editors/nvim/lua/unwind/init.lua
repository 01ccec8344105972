local M = {}

local SUBCOMMANDS = { 'endpoints', 'entities', 'flow', 'graph', 'provenance', 'prove', 'holes', 'drift', 'unresolved', 'rebuild', 'review', 'scenarios', 'verdict' }

---Define the command and the autocommands. Calling it again changes nothing.
function M.load()
  vim.api.nvim_create_user_command('Unwind', function(call)
    local name = call.fargs[1] or 'endpoints'
    if not vim.list_contains(SUBCOMMANDS, name) then
      return vim.notify('Unwind: use one of ' .. table.concat(SUBCOMMANDS, ', '), vim.log.levels.ERROR)
    end
    require('unwind.commands').run(name, table.concat(call.fargs, ' ', 2), call.bang)
  end, {
    nargs = '*',
    bang = true,
    desc = 'List endpoints, entities, provenance, holes, drift, unresolved routes, ratings or items to review, show a flow, prove contracts, or run scenarios',
    complete = function(lead, line)
      return vim.tbl_filter(function(name)
        return vim.startswith(name, lead) and not line:find('Unwind!?%s+%S+%s')
      end, SUBCOMMANDS)
    end,
  })

  -- Not `on_attach`, which a user's own configuration would replace.
  vim.api.nvim_create_autocmd('LspAttach', {
    group = vim.api.nvim_create_augroup('unwind', {}),
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client and client.name == 'unwind' then
        require('unwind.display').attach(client, event.buf)
      end
    end,
  })
end

return M
