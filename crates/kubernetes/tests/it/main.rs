mod api_server;
mod crds;
