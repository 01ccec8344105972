-- :Unwind review and :Unwind verdict. The server stores each decision in the saved Spec.
local M = {}

local VERDICTS = { 'keep', 'drop', 'fix-in-rebuild' }

local function choose(prompt, items, on_choice)
  local function format(item)
    return type(item) == 'string' and item or item.title
  end
  vim.ui.select(items, { prompt = prompt, kind = 'unwind', format_item = format }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

local function store(client, done, command, arguments)
  client:request('workspace/executeCommand', { command = command, arguments = arguments }, function(failure, is_stored)
    if failure then
      vim.notify('Unwind: ' .. failure.message, vim.log.levels.ERROR)
    elseif is_stored then
      -- The Spec may be open, and the server goes by its buffer.
      for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
        if vim.api.nvim_buf_get_name(buffer):find('docs.unwind.spec%.') then
          vim.cmd.checktime(buffer)
        end
      end
      vim.notify('Unwind: ' .. done)
    end
  end)
end

local function store_with_reason(client, done, command, arguments)
  vim.ui.input({ prompt = 'Reason: ' }, function(reason)
    if reason then
      store(client, done, command, vim.list_extend(arguments, { reason }))
    end
  end)
end

---@param client vim.lsp.Client
---@param uri string
---@param nodes { title: string, name: string }[]
function M.give_verdict(client, uri, nodes)
  local function ask(node)
    choose('The verdict on ' .. node.title, VERDICTS, function(verdict)
      store_with_reason(client, node.title .. ': ' .. verdict, 'unwind.giveVerdict', { uri, node.name, verdict })
    end)
  end
  if #nodes == 0 then
    vim.notify('Unwind: there is no route, entity or field of one at the cursor')
  elseif #nodes == 1 then
    ask(nodes[1])
  else
    choose('A verdict on which endpoint?', nodes, ask)
  end
end

---@return { title: string, run: function }[]
local function actions(client, item)
  local offered = {}
  local function offer(title, is_possible, run)
    if is_possible then
      table.insert(offered, { title = title, run = run })
    end
  end
  offer('Go to source', item.location, function()
    vim.lsp.util.show_document(item.location, client.offset_encoding, { focus = true, reuse_win = true })
  end)
  offer('Confirm', item.kind ~= 'decided' and item.kind ~= 'fault', function()
    store_with_reason(client, 'confirmed ' .. item.label, 'unwind.confirm', { item.root, item.name })
  end)
  offer('Give a verdict', #item.nodes > 0, function()
    M.give_verdict(client, item.root, item.nodes)
  end)
  offer('Withdraw', item.kind == 'decided', function()
    store(client, 'withdrew the decision on ' .. item.label, 'unwind.withdraw', { item.root, item.name })
  end)
  return offered
end

---@param client vim.lsp.Client
function M.pick(client, items)
  choose('Unwind review', items, function(item)
    choose(item.label, actions(client, item), function(action)
      action.run()
    end)
  end)
end

return M
