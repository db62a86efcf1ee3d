from django.urls import path

from forgeai.console.chat import files, forms, views

CHAT = "chat/<int:chat_id>"
CARD = f"{CHAT}/cards/<int:card_id>"

urlpatterns = [
    path("chat", views.chat_list, name="chats"),
    path("chat/new", forms.new_chat, name="new-chat"),
    path("repos/<int:repository_id>/files", files.of_repository, name="repository-files"),
    path(CHAT, views.chat_page, name="chat"),
    path(f"{CHAT}/live", views.live, name="chat-live"),
    path(f"{CHAT}/earlier", views.earlier, name="chat-earlier"),
    path(f"{CHAT}/files", files.of_chat, name="chat-files"),
    path(f"{CHAT}/changes", views.changes, name="chat-changes"),
    path(f"{CHAT}/propose", forms.propose, name="chat-propose"),
    path(CARD, views.card_page, name="chat-card"),
    *(
        path(f"{prefix}/{name}", forms.act, {"deed": deed}, name=f"chat-{name}")
        for prefix, deeds in ((CHAT, forms.CHAT_DEEDS), (CARD, forms.CARD_DEEDS))
        for name, deed in deeds.items()
    ),
]
