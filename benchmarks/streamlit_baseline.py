"""The baseline that the dashboard is measured against: a Streamlit page with one slider and one fixed chart."""

if __name__ == "__main__":
    import plotly.graph_objects as go
    import streamlit as st

    st.set_page_config(layout="wide")
    st.write(f"Alpha is {st.sidebar.select_slider('Alpha', range(30), 15)}.")
    st.plotly_chart(go.Figure(go.Bar(x=list("abcdefghij"), y=list(range(10)))))
