from vikinggraph.providers.endpoint import Request


def respond(endpoint, messages, tools, emit):
    return endpoint.complete(Request(messages, tools), emit)
