-- The subcommands of :Unwind. The server makes the lists; this only shows them.
local M = {}

local NOTHING = {
  endpoints = 'no endpoints were found',
  entities = 'no entities were found',
  provenance = 'there is no route or field at the cursor',
  holes = 'there are no holes',
  drift = 'no drift was found',
  unresolved = 'every route is resolved and mounted',
  rebuild = 'this is no target of `unwind play generate`',
  review = 'there is nothing to review',
  scenarios = 'these scenarios are gone',
}

---@alias unwind.Entry { text: string, title?: string, location: lsp.Location }

local function request(client, method, params, on_result)
  client:request(method, params, function(failure, result)
    if failure then
      return vim.notify('Unwind: ' .. failure.message, vim.log.levels.ERROR)
    end
    on_result(result)
  end)
end

---@param entries unwind.Entry[]
local function to_quickfix(client, title, entries)
  local items = vim.tbl_map(function(entry)
    local item = vim.lsp.util.locations_to_items({ entry.location }, client.offset_encoding)[1]
    return vim.tbl_extend('force', item, { text = entry.text })
  end, entries)
  vim.fn.setqflist({}, ' ', { title = title, items = items })
  vim.cmd('botright copen')
end

---@param entries unwind.Entry[]
---@param on_choice? fun(entry: unwind.Entry) What to do instead of going there.
local function pick(client, prompt, entries, on_choice)
  local function jump(entry)
    if entry and on_choice then
      on_choice(entry)
    elseif entry then
      vim.lsp.util.show_document(entry.location, client.offset_encoding, { focus = true, reuse_win = true })
    end
  end
  if #entries == 1 then
    return jump(entries[1])
  end
  vim.ui.select(entries, {
    prompt = prompt,
    kind = 'unwind',
    format_item = function(entry)
      return entry.text
    end,
  }, jump)
end

local function present(client, name, title, entries, in_quickfix)
  if #entries == 0 then
    vim.notify('Unwind: ' .. NOTHING[name])
  elseif in_quickfix then
    to_quickfix(client, title, entries)
  else
    pick(client, title, entries)
  end
end

---@return unwind.Entry[]
local function leaves(items, service, entries)
  for _, item in ipairs(items) do
    if item.children and item.kind ~= 'entity' then
      leaves(item.children, (item.kind == 'service' or item.kind == 'component') and #items > 1 and item.title or service, entries)
    else
      local has_detail = item.kind == 'endpoint' or item.kind == 'entity'
      local text = has_detail and vim.trim(item.title .. '  ' .. item.detail) or item.title
      table.insert(entries, { text = service and text .. '  [' .. service .. ']' or text, title = item.title, location = item.location })
    end
  end
  return entries
end

local function present_sources(client, subjects, in_quickfix)
  local entries, seen = {}, {}
  for _, subject in ipairs(subjects) do
    for _, source in ipairs(vim.list_extend(subject.provenance, subject.fields or {})) do
      local text = ('%s (%s)'):format(source.label, source.place)
      if not seen[text] then
        seen[text] = true
        table.insert(entries, { text = text, location = source.location })
      end
    end
  end
  present(client, 'provenance', subjects[1] and ('Where %s comes from'):format(subjects[1].title), entries, in_quickfix)
end

---@param client vim.lsp.Client
---@param uri string
---@param position lsp.Position
function M.provenance_at(client, uri, position)
  request(client, 'unwind/routesAt', { uri = uri, position = position }, function(routes)
    present_sources(client, routes)
  end)
end

---@param client vim.lsp.Client
---@param uri string
---@param position lsp.Position
function M.spec_at(client, uri, position)
  request(client, 'unwind/nodeAt', { uri = uri, position = position }, function(node)
    present_sources(client, { node })
  end)
end

---@param client vim.lsp.Client
---@param uri string
---@param ids string[]
function M.scenarios_of(client, uri, ids)
  request(client, 'unwind/scenariosOf', { uri = uri, ids = ids }, function(sources)
    local entries = vim.tbl_map(function(source)
      return { text = ('%s (%s)'):format(source.label, source.place), location = source.location }
    end, sources)
    present(client, 'scenarios', 'Which scenario?', entries)
  end)
end

-- A field at the cursor comes first. A route offers its own lines, and then those of its fields.
local function provenance_at_cursor(client, in_quickfix)
  local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding)
  local place = { uri = cursor.textDocument.uri, position = cursor.position, fields = true }
  request(client, 'unwind/fieldAt', place, function(field)
    if field then
      return present_sources(client, { field }, in_quickfix)
    end
    request(client, 'unwind/routesAt', place, function(routes)
      present_sources(client, routes, in_quickfix)
    end)
  end)
end

local function show_graph(client)
  request(client, 'unwind/export', { root = vim.uri_from_fname(client.root_dir), kind = 'graph' }, function(text)
    if not text or text == '' then
      return vim.notify('Unwind: ' .. NOTHING.entities)
    end
    vim.cmd.new()
    vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(text, '\n', { trimempty = true }))
    vim.bo.buftype, vim.bo.bufhidden, vim.bo.filetype = 'nofile', 'wipe', 'markdown'
  end)
end

local function has_words(text, words)
  return vim.iter(words:lower():gmatch('%S+')):all(function(word)
    return text:lower():find(word, 1, true) ~= nil
  end)
end

local function review(client, words, in_quickfix)
  request(client, 'unwind/review', vim.empty_dict(), function(all)
    local items = vim.tbl_filter(function(item)
      local is_listed = not in_quickfix or (item.location ~= nil and item.kind ~= 'decided')
      return is_listed and has_words(item.kind .. ' ' .. item.title, words)
    end, all)
    if #items == 0 and words ~= '' then
      vim.notify('Unwind: nothing matches ' .. words)
    elseif #items == 0 or in_quickfix then
      present(client, 'review', 'Unwind review', leaves(items, nil, {}), true)
    else
      require('unwind.review').pick(client, items)
    end
  end)
end

local function verdict_at_cursor(client)
  local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding)
  request(client, 'unwind/nodesAt', { uri = cursor.textDocument.uri, position = cursor.position }, function(nodes)
    require('unwind.review').give_verdict(client, cursor.textDocument.uri, nodes)
  end)
end

---@param name string
---@param words string
---@param bang boolean
function M.run(name, words, bang)
  local client = vim.lsp.get_clients({ name = 'unwind', bufnr = 0 })[1] or vim.lsp.get_clients({ name = 'unwind' })[1]
  if not client then
    local advice = 'Unwind is not running. Open a source file of the project, or see :checkhealth unwind'
    return vim.notify(advice, vim.log.levels.WARN)
  end
  if name == 'provenance' then
    return provenance_at_cursor(client, bang)
  elseif name == 'flow' and words == '' then
    local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding)
    return require('unwind.flow').show_at(client, cursor.textDocument.uri, cursor.position)
  elseif name == 'graph' then
    return show_graph(client)
  elseif name == 'review' then
    return review(client, words, bang)
  elseif name == 'prove' then
    local command = bang and 'unwind.cancelProofs' or 'unwind.prove'
    return client:exec_cmd({ title = '', command = command, arguments = { vim.uri_from_bufnr(0) } })
  elseif name == 'scenarios' then
    return require('unwind.scenarios').run_all(client, bang)
  elseif name == 'verdict' then
    return verdict_at_cursor(client)
  end
  -- The quickfix list is filled once, so it waits for the drift of fields too.
  request(client, 'unwind/list', { name = name == 'flow' and 'endpoints' or name, audited = name == 'drift' }, function(items)
    local entries = vim.tbl_filter(function(entry)
      return has_words(entry.text, words)
    end, leaves(items, nil, {}))
    if #entries == 0 and words ~= '' then
      return vim.notify('Unwind: nothing matches ' .. words)
    elseif name == 'flow' then
      return pick(client, "Which route's flow?", entries, function(entry)
        require('unwind.flow').show_at(client, entry.location.uri, entry.location.range.start, entry.title)
      end)
    end
    local progress = name == 'rebuild' and #items == 1 and ': ' .. items[1].title or ''
    present(client, name, 'Unwind ' .. name .. progress, entries, bang or (name ~= 'endpoints' and name ~= 'entities'))
  end)
end

return M
