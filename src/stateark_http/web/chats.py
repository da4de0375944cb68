"""The pages of recorded chats."""

from falcon import Request, Response

from stateark_http.web.paging import rows_shown
from stateark_http.web.place import ProjectPages

_TURNS_A_PAGE = 100


class ChatPages(ProjectPages):
    def on_get_list(self, req: Request, resp: Response, slug: str) -> None:
        place = self._place(req, slug)
        chats = place.project.chats.list()
        unsaved = {each.chat.id for each in place.project.chats.unsaved()}
        page = rows_shown(req, len(chats))
        self._show(req, resp, place, "chats.html", chats=page.of(chats), unsaved=unsaved, page=page)

    def on_get(self, req: Request, resp: Response, slug: str, chat_id: str) -> None:
        place = self._place(req, slug)
        chats = place.project.chats
        chat, start = chats.get(chat_id), req.get_param_as_int("start", min_value=1, default=1)
        turns = chats.read(chat.id, start=start, limit=_TURNS_A_PAGE + 1, rewound=True)
        unsaved = next((each.turns for each in chats.unsaved() if each.chat.id == chat.id), ())
        self._show(
            req,
            resp,
            place,
            "chat.html",
            chat=chat,
            turns=turns[:_TURNS_A_PAGE],
            earlier=max(start - _TURNS_A_PAGE, 1) if start > 1 else None,
            later=turns[_TURNS_A_PAGE].number if len(turns) > _TURNS_A_PAGE else None,
            unsaved={turn.number for turn in unsaved},
        )
